coax_add_example(fetch libcurl)
