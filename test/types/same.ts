type Flat<Value> = Value extends object ? { [Key in keyof Value]: Flat<Value[Key]> } : Value;
type Equal<A, B> = (<T>() => T extends A ? 1 : 2) extends <T>() => T extends B ? 1 : 2 ? true : false;

/** `same<Wanted>()(value)` compiles only if `value` has exactly that type. `any` does not pass. */
export declare function same<Wanted>(): <Value>(
  value: Value,
  ...differs: Equal<Flat<Value>, Flat<Wanted>> extends true ? [] : [never]
) => true;
