// A Redis module with stand-ins for two commands of Redis 8.10, which no packaged server has yet.
// They have the real ones' flags, and do what those flags leave unsaid:
//   TS.READ KEY TIME [BLOCK ...]  answers 0, or with any option blocks for ever.
//   HIMPORT ...                   answers how often this connection has sent it.

#include <array>

namespace {

// Debian packages no redismodule.h, so these are the few functions of the module API in use.
struct Context {
  int (*find_function)(const char* name, void* function);
};
using Handler = int (*)(Context*, void** args, int count);

void (*set_attributes)(Context*, const char* name, int version, int api_version);
int (*create_command)(Context*, const char* name, Handler, const char* flags, int first_key,
                      int last_key, int key_step);
void* (*block_client)(Context*, void* on_reply, void* on_timeout, void* on_free, long long timeout);
int (*reply_with_number)(Context*, long long number);
unsigned long long (*client_id)(Context*);

int ReadTimeSeries(Context* context, void** /*args*/, int count) {
  if (count <= 3) return reply_with_number(context, 0);
  block_client(context, nullptr, nullptr, nullptr, 0);
  return 0;
}

int ImportHash(Context* context, void** /*args*/, int /*count*/) {
  static std::array<long long, 1024> calls_by_client;
  return reply_with_number(context, ++calls_by_client[client_id(context) % calls_by_client.size()]);
}

}  // namespace

extern "C" int RedisModule_OnLoad(Context* context, void** /*args*/, int /*count*/) {
  context->find_function("RedisModule_SetModuleAttribs", static_cast<void*>(&set_attributes));
  context->find_function("RedisModule_CreateCommand", static_cast<void*>(&create_command));
  context->find_function("RedisModule_BlockClient", static_cast<void*>(&block_client));
  context->find_function("RedisModule_ReplyWithLongLong", static_cast<void*>(&reply_with_number));
  context->find_function("RedisModule_GetClientId", static_cast<void*>(&client_id));
  set_attributes(context, "later-commands", 1, 1);
  return create_command(context, "ts.read", ReadTimeSeries, "readonly", 1, 1, 1) |
         create_command(context, "himport", ImportHash, "", 0, 0, 0);
}
