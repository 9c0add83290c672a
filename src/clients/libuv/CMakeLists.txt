coax_add_client(libuv "The libuv back end of coax, and tasks on a libuv loop"
    PACKAGES libuv KEEP coax__open_libuv THREADED)
