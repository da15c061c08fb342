/* The exported model, from whichever folder the build has on its include path. */
#include "emdd_model.c"

#if EMDD_SEQUENTIAL && !defined(EMDD_MODEL_SEQUENTIAL)
#error "this model is of an earlier release; export it again with --sequential"
#endif
