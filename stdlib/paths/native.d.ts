declare module "agoja/native" {
  /** The top of the git repository that holds `folder`, or else `folder`. */
  export function projectOf(folder: string): string;
}
