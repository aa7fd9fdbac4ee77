export * from "../actions/template.ts";
