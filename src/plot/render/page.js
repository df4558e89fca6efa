// Draws each figure of the page with plotly.js, from the JSON that json.c wrote into it.
"use strict";

const FONT = { family: getComputedStyle(document.body).fontFamily, size: 13, color: "#222" };
const DAY_MILLISECONDS = 86400000;
const SHORTEST_ARROW = 0.006; // as FL_SHORTEST_ARROW
const FARTHEST = 200; // in widths of a panel; browsers cannot place a point that is much farther out
const FLAT_SYMBOLS = {
  triangle: "triangle-up",
  wedge: "triangle-down",
  cross: "x-thin",
  ring: "circle-open",
};
const HALO = "0 0 2px #fff, 0 0 3px #fff, 0 0 4px #fff";
const SOLID_SYMBOLS = { triangle: "diamond-open", wedge: "square-open", cross: "x", ring: "circle-open" };

// ---- Text and coordinates ----

// Plotly reads tags, entities, %{templates} and $TeX$ in what it is given.
function literal(text) {
  return text.replace(/[<>&%$]/g, (mark) => `&#${mark.charCodeAt(0)};`);
}

// In a 3-D scene it reads tags but no entities, so a tag is broken by a character that has no width.
function sceneLiteral(text) {
  return text.replace(/[<%]/g, "$&\u2060");
}

function shortened(text, length) {
  const characters = [...text];
  return characters.length > length ? characters.slice(0, length - 1).join("") + "…" : text;
}

function coordinate(axis, value) {
  return axis.scale === "dates" && value !== null ? new Date(value * DAY_MILLISECONDS).toISOString() : value;
}

function coordinates(axis, values) {
  return values.map((value) => coordinate(axis, value));
}

function middleOf(axis) {
  return axis.low / 2 + axis.high / 2;
}

function widthsOut(axis, value) {
  return axis.scale === "log" ? 0 : Math.abs(value - middleOf(axis)) / (axis.high - axis.low);
}

// Brings a far point nearer along its ray, so that a line to it still leaves the panel where it should.
// A line between two far points is left out.
function bringNear(panel, shown) {
  const names = panel.is_3d ? ["x", "y", "z"] : ["x", "y"];
  let wasFar = false;
  shown.x.forEach((_, i) => {
    const isKnown = names.every((name) => shown[name][i] !== null);
    const widths = names.map((name) => widthsOut(panel[name], shown[name][i]));
    const excess = isKnown ? Math.max(...widths) / FARTHEST : 0;
    for (const name of excess > 1 ? names : []) {
      const middle = middleOf(panel[name]);
      shown[name][i] = wasFar ? null : middle + (shown[name][i] - middle) / excess;
    }
    wasFar = excess > 1;
  });
}

function heightInReach(axis, value) {
  if (value === null || widthsOut(axis, value) <= FARTHEST) return value;
  return middleOf(axis) + Math.sign(value - middleOf(axis)) * FARTHEST * (axis.high - axis.low);
}

function translucent(style) {
  return style.colour + Math.round(255 * style.opacity).toString(16).padStart(2, "0");
}

function hoverTemplate(panel, layer) {
  const hasZ = panel.is_3d || layer.mark === "surface";
  const lines = (hasZ ? ["x", "y", "z"] : ["x", "y"])
    .filter((name) => panel[name].scale !== "categories")
    .map((name) => {
      const format = panel[name].scale === "dates" ? "" : ":.7~g";
      return `${literal(shortened(panel[name].title, 40))}: %{${name}${format}}`;
    });
  if (layer.texts) lines.unshift("%{hovertext}");
  if (layer.name) lines.unshift(`<b>${literal(layer.name)}</b>`);
  return lines.join("<br>") + "<extra></extra>";
}

// ---- Layers as traces. Each function gives the fields that depend on the points shown. ----

function pointFields(panel, shown) {
  const fields = { x: coordinates(panel.x, shown.x), y: coordinates(panel.y, shown.y) };
  if (panel.is_3d) fields.z = shown.z;
  if (shown.texts) fields.hovertext = shown.texts.map(literal);
  return fields;
}

function labelFields(panel, shown) {
  return { ...pointFields(panel, shown), text: shown.texts.map(literal) };
}

// Along the lower edge and back along the upper one.
function bandFields(panel, shown) {
  const runs = [[]];
  shown.x.forEach((_, i) => (shown.y[i] === null || shown.z[i] === null ? runs.push([]) : runs.at(-1).push(i)));
  // Plotly fills each stretch between gaps on its own.
  const outline = (lower, upper) =>
    runs.flatMap((run) => [...run.map((i) => lower[i]), ...run.map((i) => upper[i]).reverse(), null]);
  return { x: coordinates(panel.x, outline(shown.x, shown.x)), y: outline(shown.y, shown.z) };
}

// Lines with gaps between them, and a head at the end of each.
function arrowFields(panel, shown, style) {
  const fields = { x: [], y: [], "marker.size": [] };
  for (let i = 0; i + 1 < shown.x.length; i += 2) {
    const across = (shown.x[i + 1] - shown.x[i]) / (panel.x.high - panel.x.low);
    const up = (shown.y[i + 1] - shown.y[i]) / (panel.y.high - panel.y.low);
    if (Math.hypot(across, up) <= SHORTEST_ARROW) continue;
    fields.x.push(shown.x[i], shown.x[i + 1], null);
    fields.y.push(shown.y[i], shown.y[i + 1], null);
    fields["marker.size"].push(0, style.backdrop ? 7 : 12, 0);
  }
  return fields;
}

function gridRows(values, columns) {
  return Array.from({ length: values.length / columns }, (_, row) =>
    values.slice(row * columns, (row + 1) * columns),
  );
}

function surfaceFields(panel, shown, style, columns) {
  return {
    x: coordinates(panel.x, shown.x.slice(0, columns)),
    y: coordinates(panel.y, gridRows(shown.y, columns).map((row) => row[0])),
    z: gridRows(panel.is_3d ? shown.z.map((z) => heightInReach(panel.z, z)) : shown.z, columns),
  };
}

const FIELDS = { labels: labelFields, band: bandFields, arrows: arrowFields, surface: surfaceFields };

function shownFields(panel, layer, [from, to]) {
  const shown = {};
  for (const name of ["x", "y", "z", "texts"]) shown[name] = layer[name]?.slice(from, to);
  if (layer.mark !== "surface" && layer.mark !== "band") bringNear(panel, shown);
  return (FIELDS[layer.mark] ?? pointFields)(panel, shown, layer.style, layer.columns);
}

function surfaceLook(figure, panel, layer) {
  if (!panel.is_3d) return { type: "heatmap", opacity: 0, showscale: false, hoverongaps: false };
  const colours = layer.shades ? figure.shades : [layer.style.colour, layer.style.colour];
  return {
    type: "surface",
    opacity: layer.style.opacity,
    surfacecolor: gridRows(layer.shades ?? layer.x.map(() => 0), layer.columns),
    colorscale: colours.map((colour, i) => [i / (colours.length - 1), colour]),
    cmin: 0,
    cmax: 1,
    showscale: false,
    lighting: { ambient: 0.9, diffuse: 0.3, specular: 0.05 },
    contours: { x: { highlight: false }, y: { highlight: false }, z: { highlight: false } },
  };
}

function markerLook(panel, style) {
  const symbol = (panel.is_3d ? SOLID_SYMBOLS : FLAT_SYMBOLS)[style.symbol] ?? style.symbol;
  const isOutline = style.symbol === "cross" || style.symbol === "ring";
  const flatScale = style.symbol === "triangle" || style.symbol === "wedge" ? 1.4 : 1.1;
  const sceneScale = style.symbol === "cross" ? 0.3 : 0.6;
  return {
    symbol,
    size: style.size * (panel.is_3d ? sceneScale : flatScale),
    opacity: style.opacity,
    color: style.colour,
    line: { color: style.colour, width: isOutline ? 2 : 0 },
  };
}

function look(figure, panel, layer) {
  const style = layer.style;
  const width = style.width * (panel.is_3d ? 2 : 1);
  const line = { color: style.colour, width, dash: style.dashed ? "dash" : "solid" };
  const plain = { type: panel.is_3d ? "scatter3d" : "scatter", line };
  switch (layer.mark) {
    case "surface":
      return surfaceLook(figure, panel, layer);
    case "band":
      return { mode: "none", fill: "toself", fillcolor: translucent(style) };
    case "labels":
      return { mode: "text", textfont: { size: style.size, color: style.colour, shadow: HALO } };
    case "arrows":
      return {
        ...plain,
        mode: "lines+markers",
        marker: { symbol: "arrow", angleref: "previous", opacity: 1, line: { width: 0 } },
      };
    case "line":
      return { ...plain, mode: "lines", opacity: style.opacity };
    case "path":
      return { ...plain, mode: "lines+markers", marker: markerLook(panel, style) };
    default:
      return { ...plain, mode: "markers", marker: markerLook(panel, style) };
  }
}

function trace(figure, panel, layer, index) {
  const { "marker.size": sizes, ...fields } = shownFields(panel, layer, layer.still);
  const result = { ...look(figure, panel, layer), ...fields };
  if (sizes) result.marker.size = sizes;
  result.name = literal(layer.name ?? "");
  // A click in the legend hides every layer of that name.
  result.legendgroup = layer.name ?? "";
  const isFirstOfName = panel.layers.findIndex((other) => other.name === layer.name) === index;
  result.showlegend = layer.name !== null && isFirstOfName;
  if (layer.style.backdrop || ["band", "labels", "arrows"].includes(layer.mark)) result.hoverinfo = "skip";
  else result.hovertemplate = hoverTemplate(panel, layer);
  return result;
}

// ---- Panels ----

function axisLayout(axis, isInScene) {
  const ends = [axis.low, axis.high];
  const layout = {
    title: {
      text: isInScene ? sceneLiteral(shortened(axis.title, 24)) : literal(shortened(axis.title, 50)),
      font: { size: isInScene ? 11 : 14 },
    },
    type: { log: "log", dates: "date" }[axis.scale] ?? "linear",
    range: axis.scale === "log" ? ends.map(Math.log10) : coordinates(axis, ends),
    exponentformat: "e",
    gridcolor: "#e8e8e8",
    linecolor: "#666",
    showline: true,
    zeroline: false,
  };
  if (isInScene) {
    return { ...layout, tickvals: coordinates(axis, axis.ticks), tickfont: { size: 11 }, showspikes: false };
  }
  if (axis.scale === "categories") {
    layout.tickvals = axis.categories.map((_, i) => i);
    layout.ticktext = axis.categories.map(literal);
  }
  if (axis.scale === "log") layout.tickvals = axis.ticks;
  if (axis.scale === "whole" && axis.high - axis.low < 8) layout.dtick = 1;
  return { ...layout, ticks: "outside", automargin: true };
}

// The camera stands back from a narrow panel, whose sides would otherwise cut the labels off.
function sceneLayout(panel, element) {
  const distance = 1.95 * Math.max(1, (1.1 * element.clientHeight) / element.clientWidth);
  const angle = (panel.azimuth * Math.PI) / 180;
  return {
    xaxis: axisLayout(panel.x, true),
    yaxis: axisLayout(panel.y, true),
    zaxis: axisLayout(panel.z, true),
    aspectmode: "manual",
    aspectratio: { x: 1, y: 1, z: 0.85 },
    camera: {
      eye: { x: distance * Math.sin(angle), y: -distance * Math.cos(angle), z: 0.36 * distance },
      center: { x: 0, y: 0, z: -0.25 },
    },
  };
}

function panelLayout(panel, element) {
  const layout = {
    title: { text: panel.title ? `<b>${literal(panel.title)}</b>` : "", font: { size: 14 }, y: 0.94 },
    font: FONT,
    hovermode: "closest",
    legend: {
      orientation: "h",
      x: 0.5,
      xanchor: "center",
      yref: "container",
      y: 0,
      yanchor: "bottom",
      tracegroupgap: 0,
    },
    margin: { l: 60, r: 20, t: panel.title ? 56 : 30, b: 50 },
    uirevision: "kept", // a step of the player leaves the zoom and the camera as they are
  };
  if (panel.is_3d) {
    return { ...layout, scene: sceneLayout(panel, element), margin: { l: 0, r: 0, t: 50, b: 0 } };
  }
  const [xaxis, yaxis] = [axisLayout(panel.x, false), axisLayout(panel.y, false)];
  if (panel.equal_scales) {
    Object.assign(xaxis, { constrain: "domain" });
    Object.assign(yaxis, { constrain: "domain", scaleanchor: "x" });
  }
  return { ...layout, xaxis, yaxis };
}

function addElement(parent, tag, properties = {}) {
  return parent.appendChild(Object.assign(document.createElement(tag), properties));
}

function drawPanel(figure, panel, element) {
  const traces = panel.layers.map((layer, index) => trace(figure, panel, layer, index));
  const settings = { responsive: true, displaylogo: false };
  return Plotly.newPlot(element, traces, panelLayout(panel, element), settings);
}

function showPanelFrame(panel, element, frame) {
  const moving = panel.layers.map((_, index) => index).filter((index) => panel.layers[index].frames);
  const update = {};
  moving.forEach((index, place) => {
    const layer = panel.layers[index];
    for (const [name, values] of Object.entries(shownFields(panel, layer, layer.frames[frame]))) {
      update[name] ??= moving.map(() => undefined);
      update[name][place] = values;
    }
  });
  return moving.length > 0 ? Plotly.restyle(element, update, moving) : null;
}

// ---- The player ----

function addPlayer(parent, frameCount, showFrame) {
  const bar = addElement(parent, "div", { className: "player" });
  const play = addElement(bar, "button", { className: "play", textContent: "Play" });
  const pause = addElement(bar, "button", { className: "pause", textContent: "Pause", disabled: true });
  const last = frameCount - 1;
  const slider = addElement(bar, "input", { type: "range", max: last, value: last, ariaLabel: "Step" });
  const delay = Math.min(700, 9000 / frameCount);
  let run = null; // stands for the play in progress; a play that finds another here ends

  function setRun(value) {
    run = value;
    play.disabled = run !== null;
    pause.disabled = run === null;
  }

  play.onclick = async () => {
    const own = {};
    setRun(own);
    for (let frame = slider.valueAsNumber % last; frame <= last && run === own; frame++) {
      slider.value = frame;
      await Promise.all([showFrame(frame), new Promise((resume) => setTimeout(resume, delay))]);
    }
    if (run === own) setRun(null);
  };
  pause.onclick = () => setRun(null);
  slider.oninput = () => {
    setRun(null);
    showFrame(slider.valueAsNumber);
  };
}

async function drawFigure(holder) {
  const figure = JSON.parse(holder.querySelector("script").textContent);
  const caption = addElement(holder, "p", { className: "caption", textContent: figure.caption ?? "" });
  caption.hidden = !figure.caption && figure.frames.length === 0;
  const elements = [];
  if (figure.frames.length > 1) {
    addPlayer(holder, figure.frames.length, (frame) => {
      caption.textContent = figure.frames[frame];
      return Promise.all(figure.panels.map((panel, i) => showPanelFrame(panel, elements[i], frame)));
    });
  }
  const grid = addElement(holder, "div", { className: "panels" });
  grid.dataset.count = figure.panels.length;
  grid.classList.toggle("moving", figure.frames.length > 1);
  elements.push(...figure.panels.map(() => addElement(grid, "div", { className: "panel" })));
  for (const note of figure.notes) addElement(holder, "p", { className: "note", textContent: note });
  await Promise.all(figure.panels.map((panel, i) => drawPanel(figure, panel, elements[i])));
}

Promise.all([...document.querySelectorAll("figure")].map(drawFigure)).then(() => {
  document.body.dataset.drawn = "true";
});
