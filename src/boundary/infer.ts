import type { Json, JsonObject } from "../schema/json.ts";

/** The type of the values that a JSON Schema literal admits. What it cannot follow is `Json`. */
export type FromSchema<Schema> = Schema extends { const: infer Value }
  ? Value
  : Schema extends { enum: readonly (infer Value)[] }
    ? Value
    : Schema extends { properties: infer Properties }
      ? FromProperties<Properties, Schema extends { required: readonly (infer Key)[] } ? Key : never>
      : Schema extends { anyOf: readonly (infer Branch)[] } | { oneOf: readonly (infer Branch)[] }
        ? FromSchema<Branch>
        : Schema extends { type: infer Type }
          ? FromType<Type extends readonly (infer Each)[] ? Each : Type, Schema>
          : Json;

type FromType<Type, Schema> = Type extends "array"
  ? (Schema extends { items: infer Item } ? FromSchema<Item> : Json)[]
  : Type extends keyof Simple
    ? Simple[Type]
    : Json;

interface Simple {
  string: string;
  number: number;
  integer: number;
  boolean: boolean;
  null: null;
  object: JsonObject;
}

type Defaulted<Properties> = {
  [Key in keyof Properties]: Properties[Key] extends { default: unknown } ? Key : never;
}[keyof Properties];

type FromProperties<Properties, Required, Present = Required | Defaulted<Properties>> = {
  -readonly [Key in keyof Properties as Key & Present]: FromSchema<Properties[Key]>;
} & { -readonly [Key in keyof Properties as Exclude<Key, Present>]?: FromSchema<Properties[Key]> };
