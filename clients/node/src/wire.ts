import { cistern } from "../generated/cache";

export import pb = cistern.v1;
