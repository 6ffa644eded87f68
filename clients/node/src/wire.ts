// The script `generate` drops the decoders' assignments to `kind`. They only clear a oneof's other
// fields, which Cistern never sends, and cost a sixth of a call. Reading `kind` still works.
import { cistern } from "../generated/cache";

export import pb = cistern.v1;
