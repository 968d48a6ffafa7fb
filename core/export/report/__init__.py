"""One HTML page that tells what is wrong in a trace. It fetches nothing and runs nothing."""
