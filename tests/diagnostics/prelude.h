#include <coax.h>
#include <stdlib.h>

co_async int get(int key);
co_async int fill(char *buffer);
co_async void rest(void);
co_generator int numbers(int limit);
co_async co_generator int lines(void);
int plain(int value);
