#ifndef ANSWER_H
#define ANSWER_H

#include <coax.h>

enum { HALF = 21 };

co_async int answer(void);
int twice(int n);

#endif
