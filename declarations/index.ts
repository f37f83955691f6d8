export type JsonSchema = boolean | { readonly [keyword: string]: unknown };

/** One module's share of the declarations. */
export interface DeclaredModule {
  readonly name: string;
  /** Interfaces and aliases that refer to nothing outside this text. No other module of the set uses their names. */
  readonly types: string;
  readonly typeNames: readonly string[];
  /** The type literal of `modules[name]`. */
  readonly tools: string;
}
