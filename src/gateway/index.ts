// The entry point `glovebox/gateway`. It serves executors to a team over HTTP.
export {};
