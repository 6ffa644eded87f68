from google.protobuf import duration_pb2 as _duration_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class BatchRequest(_message.Message):
    __slots__ = ["atomic", "cache", "operations"]
    ATOMIC_FIELD_NUMBER: _ClassVar[int]
    CACHE_FIELD_NUMBER: _ClassVar[int]
    OPERATIONS_FIELD_NUMBER: _ClassVar[int]
    atomic: bool
    cache: str
    operations: _containers.RepeatedCompositeFieldContainer[Operation]
    def __init__(self, cache: _Optional[str] = ..., operations: _Optional[_Iterable[_Union[Operation, _Mapping]]] = ..., atomic: bool = ...) -> None: ...

class BatchResponse(_message.Message):
    __slots__ = ["failed_count", "results"]
    FAILED_COUNT_FIELD_NUMBER: _ClassVar[int]
    RESULTS_FIELD_NUMBER: _ClassVar[int]
    failed_count: int
    results: _containers.RepeatedCompositeFieldContainer[Result]
    def __init__(self, results: _Optional[_Iterable[_Union[Result, _Mapping]]] = ..., failed_count: _Optional[int] = ...) -> None: ...

class BatchStreamRequest(_message.Message):
    __slots__ = ["atomic", "cache", "operations"]
    ATOMIC_FIELD_NUMBER: _ClassVar[int]
    CACHE_FIELD_NUMBER: _ClassVar[int]
    OPERATIONS_FIELD_NUMBER: _ClassVar[int]
    atomic: bool
    cache: str
    operations: _containers.RepeatedCompositeFieldContainer[Operation]
    def __init__(self, cache: _Optional[str] = ..., operations: _Optional[_Iterable[_Union[Operation, _Mapping]]] = ..., atomic: bool = ...) -> None: ...

class BatchStreamResponse(_message.Message):
    __slots__ = ["failed_count", "results"]
    FAILED_COUNT_FIELD_NUMBER: _ClassVar[int]
    RESULTS_FIELD_NUMBER: _ClassVar[int]
    failed_count: int
    results: _containers.RepeatedCompositeFieldContainer[Result]
    def __init__(self, results: _Optional[_Iterable[_Union[Result, _Mapping]]] = ..., failed_count: _Optional[int] = ...) -> None: ...

class BorrowRequest(_message.Message):
    __slots__ = ["args", "cache", "routing_key"]
    ARGS_FIELD_NUMBER: _ClassVar[int]
    CACHE_FIELD_NUMBER: _ClassVar[int]
    ROUTING_KEY_FIELD_NUMBER: _ClassVar[int]
    args: _containers.RepeatedScalarFieldContainer[bytes]
    cache: str
    routing_key: bytes
    def __init__(self, cache: _Optional[str] = ..., args: _Optional[_Iterable[bytes]] = ..., routing_key: _Optional[bytes] = ...) -> None: ...

class BorrowResponse(_message.Message):
    __slots__ = ["connection_id", "reply"]
    CONNECTION_ID_FIELD_NUMBER: _ClassVar[int]
    REPLY_FIELD_NUMBER: _ClassVar[int]
    connection_id: int
    reply: Value
    def __init__(self, connection_id: _Optional[int] = ..., reply: _Optional[_Union[Value, _Mapping]] = ...) -> None: ...

class DeleteManyRequest(_message.Message):
    __slots__ = ["cache", "keys"]
    CACHE_FIELD_NUMBER: _ClassVar[int]
    KEYS_FIELD_NUMBER: _ClassVar[int]
    cache: str
    keys: _containers.RepeatedScalarFieldContainer[bytes]
    def __init__(self, cache: _Optional[str] = ..., keys: _Optional[_Iterable[bytes]] = ...) -> None: ...

class DeleteManyResponse(_message.Message):
    __slots__ = ["deleted_count"]
    DELETED_COUNT_FIELD_NUMBER: _ClassVar[int]
    deleted_count: int
    def __init__(self, deleted_count: _Optional[int] = ...) -> None: ...

class DeleteMatchingRequest(_message.Message):
    __slots__ = ["cache", "match"]
    CACHE_FIELD_NUMBER: _ClassVar[int]
    MATCH_FIELD_NUMBER: _ClassVar[int]
    cache: str
    match: bytes
    def __init__(self, cache: _Optional[str] = ..., match: _Optional[bytes] = ...) -> None: ...

class DeleteMatchingResponse(_message.Message):
    __slots__ = ["deleted_count"]
    DELETED_COUNT_FIELD_NUMBER: _ClassVar[int]
    deleted_count: int
    def __init__(self, deleted_count: _Optional[int] = ...) -> None: ...

class DeleteRequest(_message.Message):
    __slots__ = ["cache", "if_equal", "key"]
    CACHE_FIELD_NUMBER: _ClassVar[int]
    IF_EQUAL_FIELD_NUMBER: _ClassVar[int]
    KEY_FIELD_NUMBER: _ClassVar[int]
    cache: str
    if_equal: bytes
    key: bytes
    def __init__(self, cache: _Optional[str] = ..., key: _Optional[bytes] = ..., if_equal: _Optional[bytes] = ...) -> None: ...

class DeleteResponse(_message.Message):
    __slots__ = ["deleted"]
    DELETED_FIELD_NUMBER: _ClassVar[int]
    deleted: bool
    def __init__(self, deleted: bool = ...) -> None: ...

class Error(_message.Message):
    __slots__ = ["code", "may_have_applied", "message", "reason", "redis_error", "retry_after"]
    CODE_FIELD_NUMBER: _ClassVar[int]
    MAY_HAVE_APPLIED_FIELD_NUMBER: _ClassVar[int]
    MESSAGE_FIELD_NUMBER: _ClassVar[int]
    REASON_FIELD_NUMBER: _ClassVar[int]
    REDIS_ERROR_FIELD_NUMBER: _ClassVar[int]
    RETRY_AFTER_FIELD_NUMBER: _ClassVar[int]
    code: int
    may_have_applied: bool
    message: str
    reason: str
    redis_error: str
    retry_after: _duration_pb2.Duration
    def __init__(self, code: _Optional[int] = ..., reason: _Optional[str] = ..., message: _Optional[str] = ..., redis_error: _Optional[str] = ..., may_have_applied: bool = ..., retry_after: _Optional[_Union[_duration_pb2.Duration, _Mapping]] = ...) -> None: ...

class ExecuteRequest(_message.Message):
    __slots__ = ["args", "cache"]
    ARGS_FIELD_NUMBER: _ClassVar[int]
    CACHE_FIELD_NUMBER: _ClassVar[int]
    args: _containers.RepeatedScalarFieldContainer[bytes]
    cache: str
    def __init__(self, cache: _Optional[str] = ..., args: _Optional[_Iterable[bytes]] = ...) -> None: ...

class ExecuteResponse(_message.Message):
    __slots__ = ["reply"]
    REPLY_FIELD_NUMBER: _ClassVar[int]
    reply: Value
    def __init__(self, reply: _Optional[_Union[Value, _Mapping]] = ...) -> None: ...

class ExistsRequest(_message.Message):
    __slots__ = ["cache", "key"]
    CACHE_FIELD_NUMBER: _ClassVar[int]
    KEY_FIELD_NUMBER: _ClassVar[int]
    cache: str
    key: bytes
    def __init__(self, cache: _Optional[str] = ..., key: _Optional[bytes] = ...) -> None: ...

class ExistsResponse(_message.Message):
    __slots__ = ["exists"]
    EXISTS_FIELD_NUMBER: _ClassVar[int]
    exists: bool
    def __init__(self, exists: bool = ...) -> None: ...

class ExpireRequest(_message.Message):
    __slots__ = ["cache", "key", "persist", "ttl"]
    CACHE_FIELD_NUMBER: _ClassVar[int]
    KEY_FIELD_NUMBER: _ClassVar[int]
    PERSIST_FIELD_NUMBER: _ClassVar[int]
    TTL_FIELD_NUMBER: _ClassVar[int]
    cache: str
    key: bytes
    persist: bool
    ttl: _duration_pb2.Duration
    def __init__(self, cache: _Optional[str] = ..., key: _Optional[bytes] = ..., ttl: _Optional[_Union[_duration_pb2.Duration, _Mapping]] = ..., persist: bool = ...) -> None: ...

class ExpireResponse(_message.Message):
    __slots__ = ["found"]
    FOUND_FIELD_NUMBER: _ClassVar[int]
    found: bool
    def __init__(self, found: bool = ...) -> None: ...

class ExtendClaimRequest(_message.Message):
    __slots__ = ["cache", "claim", "claim_ttl", "key"]
    CACHE_FIELD_NUMBER: _ClassVar[int]
    CLAIM_FIELD_NUMBER: _ClassVar[int]
    CLAIM_TTL_FIELD_NUMBER: _ClassVar[int]
    KEY_FIELD_NUMBER: _ClassVar[int]
    cache: str
    claim: bytes
    claim_ttl: _duration_pb2.Duration
    key: bytes
    def __init__(self, cache: _Optional[str] = ..., key: _Optional[bytes] = ..., claim: _Optional[bytes] = ..., claim_ttl: _Optional[_Union[_duration_pb2.Duration, _Mapping]] = ...) -> None: ...

class ExtendClaimResponse(_message.Message):
    __slots__ = ["extended"]
    EXTENDED_FIELD_NUMBER: _ClassVar[int]
    extended: bool
    def __init__(self, extended: bool = ...) -> None: ...

class FillRequest(_message.Message):
    __slots__ = ["cache", "claim", "failure", "key", "persist", "retry_after", "ttl", "value"]
    CACHE_FIELD_NUMBER: _ClassVar[int]
    CLAIM_FIELD_NUMBER: _ClassVar[int]
    FAILURE_FIELD_NUMBER: _ClassVar[int]
    KEY_FIELD_NUMBER: _ClassVar[int]
    PERSIST_FIELD_NUMBER: _ClassVar[int]
    RETRY_AFTER_FIELD_NUMBER: _ClassVar[int]
    TTL_FIELD_NUMBER: _ClassVar[int]
    VALUE_FIELD_NUMBER: _ClassVar[int]
    cache: str
    claim: bytes
    failure: str
    key: bytes
    persist: bool
    retry_after: _duration_pb2.Duration
    ttl: _duration_pb2.Duration
    value: bytes
    def __init__(self, cache: _Optional[str] = ..., key: _Optional[bytes] = ..., claim: _Optional[bytes] = ..., value: _Optional[bytes] = ..., ttl: _Optional[_Union[_duration_pb2.Duration, _Mapping]] = ..., persist: bool = ..., failure: _Optional[str] = ..., retry_after: _Optional[_Union[_duration_pb2.Duration, _Mapping]] = ...) -> None: ...

class FillResponse(_message.Message):
    __slots__ = ["stored"]
    STORED_FIELD_NUMBER: _ClassVar[int]
    stored: bool
    def __init__(self, stored: bool = ...) -> None: ...

class GetAndDeleteRequest(_message.Message):
    __slots__ = ["cache", "key"]
    CACHE_FIELD_NUMBER: _ClassVar[int]
    KEY_FIELD_NUMBER: _ClassVar[int]
    cache: str
    key: bytes
    def __init__(self, cache: _Optional[str] = ..., key: _Optional[bytes] = ...) -> None: ...

class GetAndDeleteResponse(_message.Message):
    __slots__ = ["found", "value"]
    FOUND_FIELD_NUMBER: _ClassVar[int]
    VALUE_FIELD_NUMBER: _ClassVar[int]
    found: bool
    value: bytes
    def __init__(self, found: bool = ..., value: _Optional[bytes] = ...) -> None: ...

class GetAndExpireRequest(_message.Message):
    __slots__ = ["cache", "key", "ttl"]
    CACHE_FIELD_NUMBER: _ClassVar[int]
    KEY_FIELD_NUMBER: _ClassVar[int]
    TTL_FIELD_NUMBER: _ClassVar[int]
    cache: str
    key: bytes
    ttl: _duration_pb2.Duration
    def __init__(self, cache: _Optional[str] = ..., key: _Optional[bytes] = ..., ttl: _Optional[_Union[_duration_pb2.Duration, _Mapping]] = ...) -> None: ...

class GetAndExpireResponse(_message.Message):
    __slots__ = ["found", "value"]
    FOUND_FIELD_NUMBER: _ClassVar[int]
    VALUE_FIELD_NUMBER: _ClassVar[int]
    found: bool
    value: bytes
    def __init__(self, found: bool = ..., value: _Optional[bytes] = ...) -> None: ...

class GetManyRequest(_message.Message):
    __slots__ = ["bypass_near_cache", "cache", "keys"]
    BYPASS_NEAR_CACHE_FIELD_NUMBER: _ClassVar[int]
    CACHE_FIELD_NUMBER: _ClassVar[int]
    KEYS_FIELD_NUMBER: _ClassVar[int]
    bypass_near_cache: bool
    cache: str
    keys: _containers.RepeatedScalarFieldContainer[bytes]
    def __init__(self, cache: _Optional[str] = ..., keys: _Optional[_Iterable[bytes]] = ..., bypass_near_cache: bool = ...) -> None: ...

class GetManyResponse(_message.Message):
    __slots__ = ["results"]
    RESULTS_FIELD_NUMBER: _ClassVar[int]
    results: _containers.RepeatedCompositeFieldContainer[GetResponse]
    def __init__(self, results: _Optional[_Iterable[_Union[GetResponse, _Mapping]]] = ...) -> None: ...

class GetOrClaimRequest(_message.Message):
    __slots__ = ["cache", "claim_ttl", "key", "refresh_before"]
    CACHE_FIELD_NUMBER: _ClassVar[int]
    CLAIM_TTL_FIELD_NUMBER: _ClassVar[int]
    KEY_FIELD_NUMBER: _ClassVar[int]
    REFRESH_BEFORE_FIELD_NUMBER: _ClassVar[int]
    cache: str
    claim_ttl: _duration_pb2.Duration
    key: bytes
    refresh_before: _duration_pb2.Duration
    def __init__(self, cache: _Optional[str] = ..., key: _Optional[bytes] = ..., claim_ttl: _Optional[_Union[_duration_pb2.Duration, _Mapping]] = ..., refresh_before: _Optional[_Union[_duration_pb2.Duration, _Mapping]] = ...) -> None: ...

class GetOrClaimResponse(_message.Message):
    __slots__ = ["busy", "claim", "refresh_claim", "value"]
    BUSY_FIELD_NUMBER: _ClassVar[int]
    CLAIM_FIELD_NUMBER: _ClassVar[int]
    REFRESH_CLAIM_FIELD_NUMBER: _ClassVar[int]
    VALUE_FIELD_NUMBER: _ClassVar[int]
    busy: bool
    claim: bytes
    refresh_claim: bytes
    value: bytes
    def __init__(self, value: _Optional[bytes] = ..., claim: _Optional[bytes] = ..., busy: bool = ..., refresh_claim: _Optional[bytes] = ...) -> None: ...

class GetRequest(_message.Message):
    __slots__ = ["bypass_near_cache", "cache", "key"]
    BYPASS_NEAR_CACHE_FIELD_NUMBER: _ClassVar[int]
    CACHE_FIELD_NUMBER: _ClassVar[int]
    KEY_FIELD_NUMBER: _ClassVar[int]
    bypass_near_cache: bool
    cache: str
    key: bytes
    def __init__(self, cache: _Optional[str] = ..., key: _Optional[bytes] = ..., bypass_near_cache: bool = ...) -> None: ...

class GetResponse(_message.Message):
    __slots__ = ["found", "value"]
    FOUND_FIELD_NUMBER: _ClassVar[int]
    VALUE_FIELD_NUMBER: _ClassVar[int]
    found: bool
    value: bytes
    def __init__(self, found: bool = ..., value: _Optional[bytes] = ...) -> None: ...

class GetTtlRequest(_message.Message):
    __slots__ = ["cache", "key"]
    CACHE_FIELD_NUMBER: _ClassVar[int]
    KEY_FIELD_NUMBER: _ClassVar[int]
    cache: str
    key: bytes
    def __init__(self, cache: _Optional[str] = ..., key: _Optional[bytes] = ...) -> None: ...

class GetTtlResponse(_message.Message):
    __slots__ = ["found", "ttl"]
    FOUND_FIELD_NUMBER: _ClassVar[int]
    TTL_FIELD_NUMBER: _ClassVar[int]
    found: bool
    ttl: _duration_pb2.Duration
    def __init__(self, found: bool = ..., ttl: _Optional[_Union[_duration_pb2.Duration, _Mapping]] = ...) -> None: ...

class HashDeleteRequest(_message.Message):
    __slots__ = ["cache", "fields", "key"]
    CACHE_FIELD_NUMBER: _ClassVar[int]
    FIELDS_FIELD_NUMBER: _ClassVar[int]
    KEY_FIELD_NUMBER: _ClassVar[int]
    cache: str
    fields: _containers.RepeatedScalarFieldContainer[bytes]
    key: bytes
    def __init__(self, cache: _Optional[str] = ..., key: _Optional[bytes] = ..., fields: _Optional[_Iterable[bytes]] = ...) -> None: ...

class HashDeleteResponse(_message.Message):
    __slots__ = ["deleted_count"]
    DELETED_COUNT_FIELD_NUMBER: _ClassVar[int]
    deleted_count: int
    def __init__(self, deleted_count: _Optional[int] = ...) -> None: ...

class HashEntry(_message.Message):
    __slots__ = ["field", "value"]
    FIELD_FIELD_NUMBER: _ClassVar[int]
    VALUE_FIELD_NUMBER: _ClassVar[int]
    field: bytes
    value: bytes
    def __init__(self, field: _Optional[bytes] = ..., value: _Optional[bytes] = ...) -> None: ...

class HashGetRequest(_message.Message):
    __slots__ = ["cache", "fields", "key", "ttl"]
    CACHE_FIELD_NUMBER: _ClassVar[int]
    FIELDS_FIELD_NUMBER: _ClassVar[int]
    KEY_FIELD_NUMBER: _ClassVar[int]
    TTL_FIELD_NUMBER: _ClassVar[int]
    cache: str
    fields: _containers.RepeatedScalarFieldContainer[bytes]
    key: bytes
    ttl: _duration_pb2.Duration
    def __init__(self, cache: _Optional[str] = ..., key: _Optional[bytes] = ..., fields: _Optional[_Iterable[bytes]] = ..., ttl: _Optional[_Union[_duration_pb2.Duration, _Mapping]] = ...) -> None: ...

class HashGetResponse(_message.Message):
    __slots__ = ["entries", "found"]
    ENTRIES_FIELD_NUMBER: _ClassVar[int]
    FOUND_FIELD_NUMBER: _ClassVar[int]
    entries: _containers.RepeatedCompositeFieldContainer[HashEntry]
    found: bool
    def __init__(self, found: bool = ..., entries: _Optional[_Iterable[_Union[HashEntry, _Mapping]]] = ...) -> None: ...

class HashIncrementRequest(_message.Message):
    __slots__ = ["cache", "delta", "field", "key", "persist", "refresh_ttl", "ttl"]
    CACHE_FIELD_NUMBER: _ClassVar[int]
    DELTA_FIELD_NUMBER: _ClassVar[int]
    FIELD_FIELD_NUMBER: _ClassVar[int]
    KEY_FIELD_NUMBER: _ClassVar[int]
    PERSIST_FIELD_NUMBER: _ClassVar[int]
    REFRESH_TTL_FIELD_NUMBER: _ClassVar[int]
    TTL_FIELD_NUMBER: _ClassVar[int]
    cache: str
    delta: int
    field: bytes
    key: bytes
    persist: bool
    refresh_ttl: bool
    ttl: _duration_pb2.Duration
    def __init__(self, cache: _Optional[str] = ..., key: _Optional[bytes] = ..., field: _Optional[bytes] = ..., delta: _Optional[int] = ..., ttl: _Optional[_Union[_duration_pb2.Duration, _Mapping]] = ..., persist: bool = ..., refresh_ttl: bool = ...) -> None: ...

class HashIncrementResponse(_message.Message):
    __slots__ = ["value"]
    VALUE_FIELD_NUMBER: _ClassVar[int]
    value: int
    def __init__(self, value: _Optional[int] = ...) -> None: ...

class HashSetRequest(_message.Message):
    __slots__ = ["cache", "entries", "key", "persist", "refresh_ttl", "ttl"]
    CACHE_FIELD_NUMBER: _ClassVar[int]
    ENTRIES_FIELD_NUMBER: _ClassVar[int]
    KEY_FIELD_NUMBER: _ClassVar[int]
    PERSIST_FIELD_NUMBER: _ClassVar[int]
    REFRESH_TTL_FIELD_NUMBER: _ClassVar[int]
    TTL_FIELD_NUMBER: _ClassVar[int]
    cache: str
    entries: _containers.RepeatedCompositeFieldContainer[HashEntry]
    key: bytes
    persist: bool
    refresh_ttl: bool
    ttl: _duration_pb2.Duration
    def __init__(self, cache: _Optional[str] = ..., key: _Optional[bytes] = ..., entries: _Optional[_Iterable[_Union[HashEntry, _Mapping]]] = ..., ttl: _Optional[_Union[_duration_pb2.Duration, _Mapping]] = ..., persist: bool = ..., refresh_ttl: bool = ...) -> None: ...

class HashSetResponse(_message.Message):
    __slots__ = ["added_count"]
    ADDED_COUNT_FIELD_NUMBER: _ClassVar[int]
    added_count: int
    def __init__(self, added_count: _Optional[int] = ...) -> None: ...

class IncrementRequest(_message.Message):
    __slots__ = ["cache", "delta", "if_present", "key", "ttl"]
    CACHE_FIELD_NUMBER: _ClassVar[int]
    DELTA_FIELD_NUMBER: _ClassVar[int]
    IF_PRESENT_FIELD_NUMBER: _ClassVar[int]
    KEY_FIELD_NUMBER: _ClassVar[int]
    TTL_FIELD_NUMBER: _ClassVar[int]
    cache: str
    delta: int
    if_present: bool
    key: bytes
    ttl: _duration_pb2.Duration
    def __init__(self, cache: _Optional[str] = ..., key: _Optional[bytes] = ..., delta: _Optional[int] = ..., ttl: _Optional[_Union[_duration_pb2.Duration, _Mapping]] = ..., if_present: bool = ...) -> None: ...

class IncrementResponse(_message.Message):
    __slots__ = ["found", "value"]
    FOUND_FIELD_NUMBER: _ClassVar[int]
    VALUE_FIELD_NUMBER: _ClassVar[int]
    found: bool
    value: int
    def __init__(self, value: _Optional[int] = ..., found: bool = ...) -> None: ...

class Limits(_message.Message):
    __slots__ = ["max_batch_operations", "max_message_size"]
    MAX_BATCH_OPERATIONS_FIELD_NUMBER: _ClassVar[int]
    MAX_MESSAGE_SIZE_FIELD_NUMBER: _ClassVar[int]
    max_batch_operations: int
    max_message_size: int
    def __init__(self, max_message_size: _Optional[int] = ..., max_batch_operations: _Optional[int] = ...) -> None: ...

class MultiplexRequest(_message.Message):
    __slots__ = ["cache", "operations", "timeout", "traceparent"]
    CACHE_FIELD_NUMBER: _ClassVar[int]
    OPERATIONS_FIELD_NUMBER: _ClassVar[int]
    TIMEOUT_FIELD_NUMBER: _ClassVar[int]
    TRACEPARENT_FIELD_NUMBER: _ClassVar[int]
    cache: str
    operations: _containers.RepeatedCompositeFieldContainer[Operation]
    timeout: _duration_pb2.Duration
    traceparent: str
    def __init__(self, cache: _Optional[str] = ..., operations: _Optional[_Iterable[_Union[Operation, _Mapping]]] = ..., timeout: _Optional[_Union[_duration_pb2.Duration, _Mapping]] = ..., traceparent: _Optional[str] = ...) -> None: ...

class MultiplexResponse(_message.Message):
    __slots__ = ["indexes", "limits", "reopen", "results"]
    INDEXES_FIELD_NUMBER: _ClassVar[int]
    LIMITS_FIELD_NUMBER: _ClassVar[int]
    REOPEN_FIELD_NUMBER: _ClassVar[int]
    RESULTS_FIELD_NUMBER: _ClassVar[int]
    indexes: _containers.RepeatedScalarFieldContainer[int]
    limits: Limits
    reopen: bool
    results: _containers.RepeatedCompositeFieldContainer[Result]
    def __init__(self, results: _Optional[_Iterable[_Union[Result, _Mapping]]] = ..., indexes: _Optional[_Iterable[int]] = ..., reopen: bool = ..., limits: _Optional[_Union[Limits, _Mapping]] = ...) -> None: ...

class Operation(_message.Message):
    __slots__ = ["delete", "execute", "exists", "expire", "extend_claim", "fill", "get", "get_and_delete", "get_and_expire", "get_or_claim", "get_ttl", "hash_delete", "hash_get", "hash_increment", "hash_set", "increment", "run_script", "set", "sorted_set_add", "sorted_set_increment", "sorted_set_range", "sorted_set_rank", "sorted_set_remove"]
    DELETE_FIELD_NUMBER: _ClassVar[int]
    EXECUTE_FIELD_NUMBER: _ClassVar[int]
    EXISTS_FIELD_NUMBER: _ClassVar[int]
    EXPIRE_FIELD_NUMBER: _ClassVar[int]
    EXTEND_CLAIM_FIELD_NUMBER: _ClassVar[int]
    FILL_FIELD_NUMBER: _ClassVar[int]
    GET_AND_DELETE_FIELD_NUMBER: _ClassVar[int]
    GET_AND_EXPIRE_FIELD_NUMBER: _ClassVar[int]
    GET_FIELD_NUMBER: _ClassVar[int]
    GET_OR_CLAIM_FIELD_NUMBER: _ClassVar[int]
    GET_TTL_FIELD_NUMBER: _ClassVar[int]
    HASH_DELETE_FIELD_NUMBER: _ClassVar[int]
    HASH_GET_FIELD_NUMBER: _ClassVar[int]
    HASH_INCREMENT_FIELD_NUMBER: _ClassVar[int]
    HASH_SET_FIELD_NUMBER: _ClassVar[int]
    INCREMENT_FIELD_NUMBER: _ClassVar[int]
    RUN_SCRIPT_FIELD_NUMBER: _ClassVar[int]
    SET_FIELD_NUMBER: _ClassVar[int]
    SORTED_SET_ADD_FIELD_NUMBER: _ClassVar[int]
    SORTED_SET_INCREMENT_FIELD_NUMBER: _ClassVar[int]
    SORTED_SET_RANGE_FIELD_NUMBER: _ClassVar[int]
    SORTED_SET_RANK_FIELD_NUMBER: _ClassVar[int]
    SORTED_SET_REMOVE_FIELD_NUMBER: _ClassVar[int]
    delete: DeleteRequest
    execute: ExecuteRequest
    exists: ExistsRequest
    expire: ExpireRequest
    extend_claim: ExtendClaimRequest
    fill: FillRequest
    get: GetRequest
    get_and_delete: GetAndDeleteRequest
    get_and_expire: GetAndExpireRequest
    get_or_claim: GetOrClaimRequest
    get_ttl: GetTtlRequest
    hash_delete: HashDeleteRequest
    hash_get: HashGetRequest
    hash_increment: HashIncrementRequest
    hash_set: HashSetRequest
    increment: IncrementRequest
    run_script: RunScriptRequest
    set: SetRequest
    sorted_set_add: SortedSetAddRequest
    sorted_set_increment: SortedSetIncrementRequest
    sorted_set_range: SortedSetRangeRequest
    sorted_set_rank: SortedSetRankRequest
    sorted_set_remove: SortedSetRemoveRequest
    def __init__(self, get: _Optional[_Union[GetRequest, _Mapping]] = ..., set: _Optional[_Union[SetRequest, _Mapping]] = ..., delete: _Optional[_Union[DeleteRequest, _Mapping]] = ..., get_and_delete: _Optional[_Union[GetAndDeleteRequest, _Mapping]] = ..., get_and_expire: _Optional[_Union[GetAndExpireRequest, _Mapping]] = ..., exists: _Optional[_Union[ExistsRequest, _Mapping]] = ..., expire: _Optional[_Union[ExpireRequest, _Mapping]] = ..., get_ttl: _Optional[_Union[GetTtlRequest, _Mapping]] = ..., increment: _Optional[_Union[IncrementRequest, _Mapping]] = ..., execute: _Optional[_Union[ExecuteRequest, _Mapping]] = ..., get_or_claim: _Optional[_Union[GetOrClaimRequest, _Mapping]] = ..., fill: _Optional[_Union[FillRequest, _Mapping]] = ..., extend_claim: _Optional[_Union[ExtendClaimRequest, _Mapping]] = ..., hash_get: _Optional[_Union[HashGetRequest, _Mapping]] = ..., hash_set: _Optional[_Union[HashSetRequest, _Mapping]] = ..., hash_delete: _Optional[_Union[HashDeleteRequest, _Mapping]] = ..., hash_increment: _Optional[_Union[HashIncrementRequest, _Mapping]] = ..., sorted_set_add: _Optional[_Union[SortedSetAddRequest, _Mapping]] = ..., sorted_set_increment: _Optional[_Union[SortedSetIncrementRequest, _Mapping]] = ..., sorted_set_remove: _Optional[_Union[SortedSetRemoveRequest, _Mapping]] = ..., sorted_set_range: _Optional[_Union[SortedSetRangeRequest, _Mapping]] = ..., sorted_set_rank: _Optional[_Union[SortedSetRankRequest, _Mapping]] = ..., run_script: _Optional[_Union[RunScriptRequest, _Mapping]] = ...) -> None: ...

class Result(_message.Message):
    __slots__ = ["delete", "error", "execute", "exists", "expire", "extend_claim", "fill", "get", "get_and_delete", "get_and_expire", "get_or_claim", "get_ttl", "hash_delete", "hash_get", "hash_increment", "hash_set", "increment", "run_script", "set", "sorted_set_add", "sorted_set_increment", "sorted_set_range", "sorted_set_rank", "sorted_set_remove"]
    DELETE_FIELD_NUMBER: _ClassVar[int]
    ERROR_FIELD_NUMBER: _ClassVar[int]
    EXECUTE_FIELD_NUMBER: _ClassVar[int]
    EXISTS_FIELD_NUMBER: _ClassVar[int]
    EXPIRE_FIELD_NUMBER: _ClassVar[int]
    EXTEND_CLAIM_FIELD_NUMBER: _ClassVar[int]
    FILL_FIELD_NUMBER: _ClassVar[int]
    GET_AND_DELETE_FIELD_NUMBER: _ClassVar[int]
    GET_AND_EXPIRE_FIELD_NUMBER: _ClassVar[int]
    GET_FIELD_NUMBER: _ClassVar[int]
    GET_OR_CLAIM_FIELD_NUMBER: _ClassVar[int]
    GET_TTL_FIELD_NUMBER: _ClassVar[int]
    HASH_DELETE_FIELD_NUMBER: _ClassVar[int]
    HASH_GET_FIELD_NUMBER: _ClassVar[int]
    HASH_INCREMENT_FIELD_NUMBER: _ClassVar[int]
    HASH_SET_FIELD_NUMBER: _ClassVar[int]
    INCREMENT_FIELD_NUMBER: _ClassVar[int]
    RUN_SCRIPT_FIELD_NUMBER: _ClassVar[int]
    SET_FIELD_NUMBER: _ClassVar[int]
    SORTED_SET_ADD_FIELD_NUMBER: _ClassVar[int]
    SORTED_SET_INCREMENT_FIELD_NUMBER: _ClassVar[int]
    SORTED_SET_RANGE_FIELD_NUMBER: _ClassVar[int]
    SORTED_SET_RANK_FIELD_NUMBER: _ClassVar[int]
    SORTED_SET_REMOVE_FIELD_NUMBER: _ClassVar[int]
    delete: DeleteResponse
    error: Error
    execute: ExecuteResponse
    exists: ExistsResponse
    expire: ExpireResponse
    extend_claim: ExtendClaimResponse
    fill: FillResponse
    get: GetResponse
    get_and_delete: GetAndDeleteResponse
    get_and_expire: GetAndExpireResponse
    get_or_claim: GetOrClaimResponse
    get_ttl: GetTtlResponse
    hash_delete: HashDeleteResponse
    hash_get: HashGetResponse
    hash_increment: HashIncrementResponse
    hash_set: HashSetResponse
    increment: IncrementResponse
    run_script: RunScriptResponse
    set: SetResponse
    sorted_set_add: SortedSetAddResponse
    sorted_set_increment: SortedSetIncrementResponse
    sorted_set_range: SortedSetRangeResponse
    sorted_set_rank: SortedSetRankResponse
    sorted_set_remove: SortedSetRemoveResponse
    def __init__(self, get: _Optional[_Union[GetResponse, _Mapping]] = ..., set: _Optional[_Union[SetResponse, _Mapping]] = ..., delete: _Optional[_Union[DeleteResponse, _Mapping]] = ..., get_and_delete: _Optional[_Union[GetAndDeleteResponse, _Mapping]] = ..., get_and_expire: _Optional[_Union[GetAndExpireResponse, _Mapping]] = ..., exists: _Optional[_Union[ExistsResponse, _Mapping]] = ..., expire: _Optional[_Union[ExpireResponse, _Mapping]] = ..., get_ttl: _Optional[_Union[GetTtlResponse, _Mapping]] = ..., increment: _Optional[_Union[IncrementResponse, _Mapping]] = ..., execute: _Optional[_Union[ExecuteResponse, _Mapping]] = ..., get_or_claim: _Optional[_Union[GetOrClaimResponse, _Mapping]] = ..., fill: _Optional[_Union[FillResponse, _Mapping]] = ..., extend_claim: _Optional[_Union[ExtendClaimResponse, _Mapping]] = ..., hash_get: _Optional[_Union[HashGetResponse, _Mapping]] = ..., hash_set: _Optional[_Union[HashSetResponse, _Mapping]] = ..., hash_delete: _Optional[_Union[HashDeleteResponse, _Mapping]] = ..., hash_increment: _Optional[_Union[HashIncrementResponse, _Mapping]] = ..., sorted_set_add: _Optional[_Union[SortedSetAddResponse, _Mapping]] = ..., sorted_set_increment: _Optional[_Union[SortedSetIncrementResponse, _Mapping]] = ..., sorted_set_remove: _Optional[_Union[SortedSetRemoveResponse, _Mapping]] = ..., sorted_set_range: _Optional[_Union[SortedSetRangeResponse, _Mapping]] = ..., sorted_set_rank: _Optional[_Union[SortedSetRankResponse, _Mapping]] = ..., run_script: _Optional[_Union[RunScriptResponse, _Mapping]] = ..., error: _Optional[_Union[Error, _Mapping]] = ...) -> None: ...

class RunScriptRequest(_message.Message):
    __slots__ = ["args", "cache", "keys", "name"]
    ARGS_FIELD_NUMBER: _ClassVar[int]
    CACHE_FIELD_NUMBER: _ClassVar[int]
    KEYS_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    args: _containers.RepeatedScalarFieldContainer[bytes]
    cache: str
    keys: _containers.RepeatedScalarFieldContainer[bytes]
    name: str
    def __init__(self, cache: _Optional[str] = ..., name: _Optional[str] = ..., keys: _Optional[_Iterable[bytes]] = ..., args: _Optional[_Iterable[bytes]] = ...) -> None: ...

class RunScriptResponse(_message.Message):
    __slots__ = ["reply"]
    REPLY_FIELD_NUMBER: _ClassVar[int]
    reply: Value
    def __init__(self, reply: _Optional[_Union[Value, _Mapping]] = ...) -> None: ...

class ScanRequest(_message.Message):
    __slots__ = ["cache", "count", "match", "type"]
    CACHE_FIELD_NUMBER: _ClassVar[int]
    COUNT_FIELD_NUMBER: _ClassVar[int]
    MATCH_FIELD_NUMBER: _ClassVar[int]
    TYPE_FIELD_NUMBER: _ClassVar[int]
    cache: str
    count: int
    match: bytes
    type: str
    def __init__(self, cache: _Optional[str] = ..., match: _Optional[bytes] = ..., type: _Optional[str] = ..., count: _Optional[int] = ...) -> None: ...

class ScanResponse(_message.Message):
    __slots__ = ["keys"]
    KEYS_FIELD_NUMBER: _ClassVar[int]
    keys: _containers.RepeatedScalarFieldContainer[bytes]
    def __init__(self, keys: _Optional[_Iterable[bytes]] = ...) -> None: ...

class ScoredMember(_message.Message):
    __slots__ = ["member", "score"]
    MEMBER_FIELD_NUMBER: _ClassVar[int]
    SCORE_FIELD_NUMBER: _ClassVar[int]
    member: bytes
    score: float
    def __init__(self, member: _Optional[bytes] = ..., score: _Optional[float] = ...) -> None: ...

class SetRequest(_message.Message):
    __slots__ = ["cache", "if_absent", "if_equal", "if_present", "keep_ttl", "key", "persist", "ttl", "value"]
    CACHE_FIELD_NUMBER: _ClassVar[int]
    IF_ABSENT_FIELD_NUMBER: _ClassVar[int]
    IF_EQUAL_FIELD_NUMBER: _ClassVar[int]
    IF_PRESENT_FIELD_NUMBER: _ClassVar[int]
    KEEP_TTL_FIELD_NUMBER: _ClassVar[int]
    KEY_FIELD_NUMBER: _ClassVar[int]
    PERSIST_FIELD_NUMBER: _ClassVar[int]
    TTL_FIELD_NUMBER: _ClassVar[int]
    VALUE_FIELD_NUMBER: _ClassVar[int]
    cache: str
    if_absent: bool
    if_equal: bytes
    if_present: bool
    keep_ttl: bool
    key: bytes
    persist: bool
    ttl: _duration_pb2.Duration
    value: bytes
    def __init__(self, cache: _Optional[str] = ..., key: _Optional[bytes] = ..., value: _Optional[bytes] = ..., ttl: _Optional[_Union[_duration_pb2.Duration, _Mapping]] = ..., keep_ttl: bool = ..., persist: bool = ..., if_absent: bool = ..., if_present: bool = ..., if_equal: _Optional[bytes] = ...) -> None: ...

class SetResponse(_message.Message):
    __slots__ = ["stored"]
    STORED_FIELD_NUMBER: _ClassVar[int]
    stored: bool
    def __init__(self, stored: bool = ...) -> None: ...

class SortedSetAddRequest(_message.Message):
    __slots__ = ["cache", "if_greater", "if_less", "key", "members", "persist", "refresh_ttl", "ttl"]
    CACHE_FIELD_NUMBER: _ClassVar[int]
    IF_GREATER_FIELD_NUMBER: _ClassVar[int]
    IF_LESS_FIELD_NUMBER: _ClassVar[int]
    KEY_FIELD_NUMBER: _ClassVar[int]
    MEMBERS_FIELD_NUMBER: _ClassVar[int]
    PERSIST_FIELD_NUMBER: _ClassVar[int]
    REFRESH_TTL_FIELD_NUMBER: _ClassVar[int]
    TTL_FIELD_NUMBER: _ClassVar[int]
    cache: str
    if_greater: bool
    if_less: bool
    key: bytes
    members: _containers.RepeatedCompositeFieldContainer[ScoredMember]
    persist: bool
    refresh_ttl: bool
    ttl: _duration_pb2.Duration
    def __init__(self, cache: _Optional[str] = ..., key: _Optional[bytes] = ..., members: _Optional[_Iterable[_Union[ScoredMember, _Mapping]]] = ..., if_greater: bool = ..., if_less: bool = ..., ttl: _Optional[_Union[_duration_pb2.Duration, _Mapping]] = ..., persist: bool = ..., refresh_ttl: bool = ...) -> None: ...

class SortedSetAddResponse(_message.Message):
    __slots__ = ["added_count"]
    ADDED_COUNT_FIELD_NUMBER: _ClassVar[int]
    added_count: int
    def __init__(self, added_count: _Optional[int] = ...) -> None: ...

class SortedSetIncrementRequest(_message.Message):
    __slots__ = ["cache", "delta", "key", "member", "persist", "refresh_ttl", "ttl"]
    CACHE_FIELD_NUMBER: _ClassVar[int]
    DELTA_FIELD_NUMBER: _ClassVar[int]
    KEY_FIELD_NUMBER: _ClassVar[int]
    MEMBER_FIELD_NUMBER: _ClassVar[int]
    PERSIST_FIELD_NUMBER: _ClassVar[int]
    REFRESH_TTL_FIELD_NUMBER: _ClassVar[int]
    TTL_FIELD_NUMBER: _ClassVar[int]
    cache: str
    delta: float
    key: bytes
    member: bytes
    persist: bool
    refresh_ttl: bool
    ttl: _duration_pb2.Duration
    def __init__(self, cache: _Optional[str] = ..., key: _Optional[bytes] = ..., member: _Optional[bytes] = ..., delta: _Optional[float] = ..., ttl: _Optional[_Union[_duration_pb2.Duration, _Mapping]] = ..., persist: bool = ..., refresh_ttl: bool = ...) -> None: ...

class SortedSetIncrementResponse(_message.Message):
    __slots__ = ["score"]
    SCORE_FIELD_NUMBER: _ClassVar[int]
    score: float
    def __init__(self, score: _Optional[float] = ...) -> None: ...

class SortedSetRangeRequest(_message.Message):
    __slots__ = ["cache", "key", "limit", "max_score", "min_score", "offset", "reverse"]
    CACHE_FIELD_NUMBER: _ClassVar[int]
    KEY_FIELD_NUMBER: _ClassVar[int]
    LIMIT_FIELD_NUMBER: _ClassVar[int]
    MAX_SCORE_FIELD_NUMBER: _ClassVar[int]
    MIN_SCORE_FIELD_NUMBER: _ClassVar[int]
    OFFSET_FIELD_NUMBER: _ClassVar[int]
    REVERSE_FIELD_NUMBER: _ClassVar[int]
    cache: str
    key: bytes
    limit: int
    max_score: float
    min_score: float
    offset: int
    reverse: bool
    def __init__(self, cache: _Optional[str] = ..., key: _Optional[bytes] = ..., min_score: _Optional[float] = ..., max_score: _Optional[float] = ..., reverse: bool = ..., offset: _Optional[int] = ..., limit: _Optional[int] = ...) -> None: ...

class SortedSetRangeResponse(_message.Message):
    __slots__ = ["members"]
    MEMBERS_FIELD_NUMBER: _ClassVar[int]
    members: _containers.RepeatedCompositeFieldContainer[ScoredMember]
    def __init__(self, members: _Optional[_Iterable[_Union[ScoredMember, _Mapping]]] = ...) -> None: ...

class SortedSetRankRequest(_message.Message):
    __slots__ = ["cache", "key", "member", "reverse"]
    CACHE_FIELD_NUMBER: _ClassVar[int]
    KEY_FIELD_NUMBER: _ClassVar[int]
    MEMBER_FIELD_NUMBER: _ClassVar[int]
    REVERSE_FIELD_NUMBER: _ClassVar[int]
    cache: str
    key: bytes
    member: bytes
    reverse: bool
    def __init__(self, cache: _Optional[str] = ..., key: _Optional[bytes] = ..., member: _Optional[bytes] = ..., reverse: bool = ...) -> None: ...

class SortedSetRankResponse(_message.Message):
    __slots__ = ["found", "rank", "score"]
    FOUND_FIELD_NUMBER: _ClassVar[int]
    RANK_FIELD_NUMBER: _ClassVar[int]
    SCORE_FIELD_NUMBER: _ClassVar[int]
    found: bool
    rank: int
    score: float
    def __init__(self, found: bool = ..., rank: _Optional[int] = ..., score: _Optional[float] = ...) -> None: ...

class SortedSetRemoveRequest(_message.Message):
    __slots__ = ["cache", "key", "members"]
    CACHE_FIELD_NUMBER: _ClassVar[int]
    KEY_FIELD_NUMBER: _ClassVar[int]
    MEMBERS_FIELD_NUMBER: _ClassVar[int]
    cache: str
    key: bytes
    members: _containers.RepeatedScalarFieldContainer[bytes]
    def __init__(self, cache: _Optional[str] = ..., key: _Optional[bytes] = ..., members: _Optional[_Iterable[bytes]] = ...) -> None: ...

class SortedSetRemoveResponse(_message.Message):
    __slots__ = ["removed_count"]
    REMOVED_COUNT_FIELD_NUMBER: _ClassVar[int]
    removed_count: int
    def __init__(self, removed_count: _Optional[int] = ...) -> None: ...

class SubscribeRequest(_message.Message):
    __slots__ = ["cache", "channels", "patterns"]
    CACHE_FIELD_NUMBER: _ClassVar[int]
    CHANNELS_FIELD_NUMBER: _ClassVar[int]
    PATTERNS_FIELD_NUMBER: _ClassVar[int]
    cache: str
    channels: _containers.RepeatedScalarFieldContainer[bytes]
    patterns: _containers.RepeatedScalarFieldContainer[bytes]
    def __init__(self, cache: _Optional[str] = ..., channels: _Optional[_Iterable[bytes]] = ..., patterns: _Optional[_Iterable[bytes]] = ...) -> None: ...

class SubscribeResponse(_message.Message):
    __slots__ = ["channel", "gap", "pattern", "payload", "subscribed"]
    CHANNEL_FIELD_NUMBER: _ClassVar[int]
    GAP_FIELD_NUMBER: _ClassVar[int]
    PATTERN_FIELD_NUMBER: _ClassVar[int]
    PAYLOAD_FIELD_NUMBER: _ClassVar[int]
    SUBSCRIBED_FIELD_NUMBER: _ClassVar[int]
    channel: bytes
    gap: bool
    pattern: bytes
    payload: bytes
    subscribed: bool
    def __init__(self, channel: _Optional[bytes] = ..., pattern: _Optional[bytes] = ..., payload: _Optional[bytes] = ..., subscribed: bool = ..., gap: bool = ...) -> None: ...

class Value(_message.Message):
    __slots__ = ["array", "bulk", "error", "integer", "nil", "status"]
    ARRAY_FIELD_NUMBER: _ClassVar[int]
    BULK_FIELD_NUMBER: _ClassVar[int]
    ERROR_FIELD_NUMBER: _ClassVar[int]
    INTEGER_FIELD_NUMBER: _ClassVar[int]
    NIL_FIELD_NUMBER: _ClassVar[int]
    STATUS_FIELD_NUMBER: _ClassVar[int]
    array: ValueArray
    bulk: bytes
    error: str
    integer: int
    nil: bool
    status: str
    def __init__(self, nil: bool = ..., integer: _Optional[int] = ..., bulk: _Optional[bytes] = ..., status: _Optional[str] = ..., error: _Optional[str] = ..., array: _Optional[_Union[ValueArray, _Mapping]] = ...) -> None: ...

class ValueArray(_message.Message):
    __slots__ = ["items"]
    ITEMS_FIELD_NUMBER: _ClassVar[int]
    items: _containers.RepeatedCompositeFieldContainer[Value]
    def __init__(self, items: _Optional[_Iterable[_Union[Value, _Mapping]]] = ...) -> None: ...
