"""Counts what reaches Cistern when every RPC is called once with the published service config."""

import json

import grpc
from cistern.v1 import cache_pb2 as pb
from support.processes import PATIENCE_SECONDS

from clients.fixture import SERVICE_CONFIG, ServiceTest

READS = {"Get", "GetMany", "Exists", "GetTtl", "Scan", "HashGet", "SortedSetRange", "SortedSetRank"}
# These report an unavailable Redis in their messages, and go on.
SURVIVORS = {"BatchStream", "Multiplex", "Subscribe"}
REQUESTS = {
    "Get": pb.GetRequest(key=b"k"),
    "GetMany": pb.GetManyRequest(keys=[b"k"]),
    "Set": pb.SetRequest(key=b"k"),
    "Delete": pb.DeleteRequest(key=b"k"),
    "DeleteMany": pb.DeleteManyRequest(keys=[b"k"]),
    "GetAndDelete": pb.GetAndDeleteRequest(key=b"k"),
    "GetAndExpire": pb.GetAndExpireRequest(key=b"k", ttl={"seconds": 1}),
    "Exists": pb.ExistsRequest(key=b"k"),
    "Expire": pb.ExpireRequest(key=b"k", persist=True),
    "GetTtl": pb.GetTtlRequest(key=b"k"),
    "Increment": pb.IncrementRequest(key=b"k"),
    "Execute": pb.ExecuteRequest(args=[b"INCR", b"k"]),
    "Batch": pb.BatchRequest(operations=[{"increment": {"key": b"k"}}], atomic=True),
    "Scan": pb.ScanRequest(),
    "Borrow": pb.BorrowRequest(),
    "GetOrClaim": pb.GetOrClaimRequest(key=b"k"),
    "Fill": pb.FillRequest(key=b"k", claim=b"claim", value=b"v"),
    "ExtendClaim": pb.ExtendClaimRequest(key=b"k", claim=b"claim"),
    "DeleteMatching": pb.DeleteMatchingRequest(match=b"k"),
    "HashGet": pb.HashGetRequest(key=b"k"),
    "HashSet": pb.HashSetRequest(key=b"k", entries=[{}]),
    "HashDelete": pb.HashDeleteRequest(key=b"k", fields=[b"f"]),
    "HashIncrement": pb.HashIncrementRequest(key=b"k"),
    "SortedSetAdd": pb.SortedSetAddRequest(key=b"k", members=[{}]),
    "SortedSetIncrement": pb.SortedSetIncrementRequest(key=b"k"),
    "SortedSetRemove": pb.SortedSetRemoveRequest(key=b"k", members=[b"m"]),
    "SortedSetRange": pb.SortedSetRangeRequest(key=b"k"),
    "SortedSetRank": pb.SortedSetRankRequest(key=b"k"),
    "RunScript": pb.RunScriptRequest(name="lock", keys=[b"k"]),
}


class ServiceConfigTest(ServiceTest):
    def test_only_reads_are_retried(self) -> None:
        self.lock_cistern_out()
        for method in pb.DESCRIPTOR.services_by_name["CacheService"].methods:
            if method.name in SURVIVORS:
                continue
            with self.subTest(method.name):
                request = REQUESTS[method.name]
                with self.assertRaises(grpc.RpcError) as failure:
                    argument = iter([request]) if method.name == "Borrow" else request
                    next(getattr(self.stub, method.name)(argument, timeout=PATIENCE_SECONDS))
                self.assert_fails(grpc.StatusCode.UNAVAILABLE, failure.exception)
                self.assertEqual(self.attempts(method.name), 3 if method.name in READS else 1)

    def test_the_file_names_no_other_method(self) -> None:
        (policy,) = json.loads(SERVICE_CONFIG.read_text())["methodConfig"]
        self.assertEqual({name["method"] for name in policy["name"]}, READS)
