find_package(fmt REQUIRED)

waypost_layer(nginx USES base net http routing config PRIVATE fmt::fmt)
