CFLAGS = -O2 -Wall -Werror -MMD -MP

program: main.o answer.o twice.o
	$(CC) $^ -o $@

-include *.d
