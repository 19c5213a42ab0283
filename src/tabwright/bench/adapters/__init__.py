"""One file a framework. Each runs inside `worker`, in the environment that its header declares."""
