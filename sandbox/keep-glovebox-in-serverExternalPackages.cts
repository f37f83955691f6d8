// Where the packages are that only child processes load. File tracers ship a package when they see a literal
// `require.resolve` of it in CommonJS. A bundler that tries to inline them fails here, and then prints this file's name.
export = {
  engine: () => require.resolve('isolated-vm'),
  typescript: () => require.resolve('typescript'),
  esbuild: () => require.resolve('esbuild'),
};
