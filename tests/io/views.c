/* The checks of views.h, on TCP. */
#include "views.h"

int main(void) { check_views(); }
