#pragma once

/// Marks what libhnbc exports; everything else in it is hidden.
#define HNBC_API [[gnu::visibility("default")]]
