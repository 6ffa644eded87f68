// Moved; include the header below instead.
#include "redis/protocol/slot.h"
