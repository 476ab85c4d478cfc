// The answers to what a sheet leaves ambiguous.
import { dateOrder, field, fields, input, select } from "./forms.js";

export const sheetOptions = ({ sheet, day_first, decimal, encoding } = {}) =>
  fields(
    field("Worksheet", input("sheet", { value: sheet, placeholder: "Automatic" })),
    dateOrder(day_first),
    field("Decimal sign", select("decimal", [["", "Automatic"], [".", "Point: 8.5"], [",", "Comma: 8,5"]], decimal)),
    field("Text encoding", input("encoding", { value: encoding, placeholder: "Automatic" })));

/** Gather a form's sheet and its options under `labels`, as the server takes them. */
export function withLabels({ name, sheet, day_first, decimal, encoding, ...rest }) {
  return { ...rest, labels: name && { name, sheet, day_first, decimal, encoding } };
}
