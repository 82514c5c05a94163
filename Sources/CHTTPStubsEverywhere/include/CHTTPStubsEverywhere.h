/// Has `hook` called with every configuration that URLSessionConfiguration.default or .ephemeral makes from now on.
void HTTPStubsSetConfigurationHook(void (*hook)(void *configuration));
