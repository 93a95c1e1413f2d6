waypost_plugin(authorize)
