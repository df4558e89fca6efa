/* The module fitline._core. */
#include "binding.h"

static PyMethodDef *const tables[] = {
    py_data_functions,     py_fit_functions,       py_group_functions,   py_model_functions,
    py_predict_functions,  py_objective_functions, py_search_functions,  py_stepper_functions,
    py_simulate_functions, py_figure_functions,    py_moments_functions, py_estimator_functions,
    py_piece_functions,    py_arrow_functions,     py_option_functions,  py_result_functions};

static int fill_module(PyObject *module) {
    py_module_state *state = PyModule_GetState(module);
    state->handle_type = PyType_FromSpec(&py_handle_spec);
    if (!state->handle_type || PyModule_AddObjectRef(module, "Handle", state->handle_type) != 0)
        return -1;
    for (size_t i = 0; i < sizeof tables / sizeof *tables; i++)
        if (PyModule_AddFunctions(module, tables[i]) != 0)
            return -1;
    return PyModule_AddStringConstant(module, "version", fitline_version());
}

static int visit_module(PyObject *module, visitproc visit, void *arg) {
    py_module_state *state = PyModule_GetState(module);
    Py_VISIT(state->handle_type);
    return 0;
}

static void free_module(void *module) {
    py_module_state *state = PyModule_GetState(module);
    Py_CLEAR(state->handle_type);
}

static PyModuleDef_Slot slots[] = {{Py_mod_exec, fill_module}, {0}};

static PyModuleDef definition = {PyModuleDef_HEAD_INIT,
                                 .m_name = "fitline._core",
                                 .m_doc = "The C interface of fitline. The package is its only caller.",
                                 .m_size = sizeof(py_module_state),
                                 .m_slots = slots,
                                 .m_traverse = visit_module,
                                 .m_free = free_module};

PyMODINIT_FUNC PyInit__core(void) {
    return PyModuleDef_Init(&definition);
}
