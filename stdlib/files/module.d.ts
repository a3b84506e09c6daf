declare module "agoja/files" {
  export const filesUnder: typeof import("./index.ts").filesUnder;
}
