// What the files in this folder get from Go, in native.go.

type View = ArrayBufferView | ArrayBufferLike;

/** Throws ERR_INVALID_ARG_TYPE. */
export function wrongType(name: string, wanted: string, got: unknown): never;
export function error(type: "Error" | "TypeError" | "RangeError" | "SyntaxError", code: string, message: string): Error;
/** The built-in type of an object, whatever its prototype says. */
export function kind(value: unknown): string | undefined;

/** The canonical name of an encoding, or "" for an unknown one. */
export function encodingName(name: unknown): string;
export function encode(text: string, encoding?: unknown): ArrayBuffer;
export function decode(bytes: View, encoding?: unknown): string;
/** How many of the bytes are whole characters. */
export function wholeLength(bytes: View, encoding?: string): number;
export function isUtf8(bytes: View): boolean;
export function compare(a: View, b: View): number;
export function indexOf(bytes: View, part: View): number;
export function lastIndexOf(bytes: View, part: View): number;
export function hex(bytes: View, limit: number): string;

export const inspect: typeof import("node:util").inspect;
export function format(options: object | undefined, ...values: unknown[]): string;
export function stripAnsi(text: string): string;
export function width(text: string): number;
export function diff(actual: string, expected: string): string;

/** Undefined unless the descriptor is a terminal. */
export function terminalSize(fd: number): { columns: number; rows: number } | undefined;
export function hasColors(fd: number): boolean;
export function watchSignal(name: string): void;
export function zoneAt(time: number, zone?: string): { name: string; abbreviation: string; offsetMs: number };
