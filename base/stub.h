/* base/stub.h
 *
 * How a stub in the PLT is named, for the layer that names it and those that read the name.
 */
#pragma once

/* A stub has the name of the function that it leads to, and this. */
#define STUB_SUFFIX "@plt"
