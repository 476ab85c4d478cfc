// An independent Modbus server. Each line of input sets tables: {"holding": [address, "hex"]}.
const net = require("net");
const modbus = require("jsmodbus");
const { port, values } = JSON.parse(process.argv[2]);

const tables = { holding: Buffer.alloc(4000), input: Buffer.alloc(400), coils: Buffer.alloc(8) };
function set(changes) {
  for (const [table, [address, hex]] of Object.entries(changes)) {
    tables[table].write(hex, 2 * address, "hex");
  }
}
set(values);
const listener = new net.Server(() => console.log("connected"));
new modbus.server.TCP(listener, tables);
listener.listen(port, "127.0.0.1");
require("readline")
  .createInterface({ input: process.stdin })
  .on("line", (line) => set(JSON.parse(line)));
