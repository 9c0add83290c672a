coax_add_example(glib glib-2.0)
