// The answers to what a sheet leaves ambiguous.
import { dateOrder, field, fields, input, select } from "./forms.js";

export const sheetOptions = ({ sheet, day_first, decimal, encoding, delimiter, shifts, day_starts } = {}) =>
  fields(
    field("Worksheet", input("sheet", { value: sheet, placeholder: "Automatic" })),
    dateOrder(day_first),
    field("Decimal sign", select("decimal", [["", "Automatic"], [".", "Point: 8.5"], [",", "Comma: 8,5"]], decimal)),
    field("Text encoding", input("encoding", { value: encoding, placeholder: "Automatic" })),
    field("Delimiter", input("delimiter", { value: delimiter, placeholder: "Automatic" })),
    field("Shifts' sample times", input("shifts", { value: shifts, placeholder: "A=10:00,B=18:00,C=02:00" })),
    field("The day starts at", input("day_starts", { value: day_starts, placeholder: "Automatic" })));

/** Gather a form's sheet and its options under `labels`, as the server takes them. */
export function withLabels({ name, sheet, day_first, decimal, encoding, delimiter, shifts, day_starts, ...rest }) {
  return { ...rest, labels: name && { name, sheet, day_first, decimal, encoding, delimiter, shifts, day_starts } };
}
