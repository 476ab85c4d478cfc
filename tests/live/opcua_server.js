// An independent OPC UA server. Each line of input sets tags: {"name": [value, "Good"]}.
const { OPCUAServer } = require("node-opcua-server");
const { OPCUACertificateManager } = require("node-opcua-certificate-manager");
const { StatusCodes } = require("node-opcua-status-code");
const { port, folder, values, certificate, key, user } = JSON.parse(process.argv[2]);

async function serve() {
  const secure = user && {
    securityModes: ["SignAndEncrypt"],
    securityPolicies: ["Basic256Sha256"],
    allowAnonymous: false,
    userManager: { isValidUser: (name, word) => name === user.name && word === user.password },
  };
  const manager = (name) =>
    new OPCUACertificateManager({
      rootFolder: `${folder}/${name}`,
      automaticallyAcceptUnknownCertificate: true,
    });
  const server = new OPCUAServer({
    port,
    host: "127.0.0.1",
    hostname: "127.0.0.1",
    serverInfo: { applicationUri: "urn:server" },
    certificateFile: certificate,
    privateKeyFile: key,
    serverCertificateManager: manager("server"),
    userCertificateManager: manager("users"),
    serverCapabilities: { operationLimits: { maxNodesPerRead: 100 } },
    ...secure,
  });
  await server.initialize();
  const space = server.engine.addressSpace;
  const plant = space.registerNamespace("urn:plant");
  function set(changes) {
    for (const [name, [value, status]] of Object.entries(changes)) {
      const dataType = { number: "Float", boolean: "Boolean", string: "String" }[typeof value];
      const node =
        plant.findNode(`s=${name}`) ??
        plant.addVariable({ nodeId: `s=${name}`, browseName: name, dataType });
      node.setValueFromSource({ dataType, value }, StatusCodes[status ?? "Good"]);
    }
  }
  set(values);
  server.on("newChannel", () => console.log("connected"));
  await server.start();
  require("readline")
    .createInterface({ input: process.stdin })
    .on("line", (line) => set(JSON.parse(line)));
}

serve();
