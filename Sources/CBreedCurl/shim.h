// The part of libcurl that BreedAPI uses. Its ABI is stable, so declaring it here spares a client libcurl's headers.
// The constants have the names that libcurl's manual gives them.
#include <stddef.h>
#include <stdint.h>

typedef struct CurlEasy CurlEasy;
typedef struct CurlMulti CurlMulti;
typedef struct CurlList CurlList;
typedef struct CurlURL CurlURL;
typedef struct {
  int kind;
  CurlEasy *easy;
  union {
    void *other;
    int code;
  } data;
} CurlMessage;
typedef size_t (*CurlCallback)(const char *bytes, size_t size, size_t count, void *context);

CurlEasy *curl_easy_init(void);
void curl_easy_cleanup(CurlEasy *);
int curl_easy_setopt(CurlEasy *, int option, ...);
int curl_easy_getinfo(CurlEasy *, int info, ...);
CurlList *curl_slist_append(CurlList *, const char *);
void curl_slist_free_all(CurlList *);
CurlMulti *curl_multi_init(void);
int curl_multi_cleanup(CurlMulti *);
int curl_multi_setopt(CurlMulti *, int option, ...);
int curl_multi_add_handle(CurlMulti *, CurlEasy *);
int curl_multi_remove_handle(CurlMulti *, CurlEasy *);
int curl_multi_perform(CurlMulti *, int *running);
int curl_multi_poll(CurlMulti *, void *descriptors, unsigned count, int milliseconds, int *ready);
int curl_multi_wakeup(CurlMulti *);
CurlMessage *curl_multi_info_read(CurlMulti *, int *left);
CurlURL *curl_url(void);
int curl_url_set(CurlURL *, int part, const char *, unsigned flags);
int curl_url_get(CurlURL *, int part, char **, unsigned flags);
void curl_url_cleanup(CurlURL *);
void curl_free(void *);

enum {
  CURLOPT_NOBODY = 44,
  CURLOPT_POSTFIELDSIZE = 60,
  CURLOPT_FRESH_CONNECT = 74,
  CURLOPT_NOSIGNAL = 99,
  CURLOPT_PROTOCOLS = 181,
  CURLOPT_BUFFERSIZE = 98,
  CURLOPT_PIPEWAIT = 237,
  CURLOPT_SUPPRESS_CONNECT_HEADERS = 265,
  CURLOPT_QUICK_EXIT = 322,
  CURLOPT_WRITEDATA = 10001,
  CURLOPT_URL = 10002,
  CURLOPT_PROXY = 10004,
  CURLOPT_ERRORBUFFER = 10010,
  CURLOPT_HTTPHEADER = 10023,
  CURLOPT_HEADERDATA = 10029,
  CURLOPT_CUSTOMREQUEST = 10036,
  CURLOPT_CAINFO = 10065,
  CURLOPT_CAPATH = 10097,
  CURLOPT_ACCEPT_ENCODING = 10102,
  CURLOPT_COPYPOSTFIELDS = 10165,
  CURLOPT_PROXYUSERNAME = 10175,
  CURLOPT_PROXYPASSWORD = 10176,
  CURLOPT_NOPROXY = 10177,
  CURLOPT_WRITEFUNCTION = 20011,
  CURLOPT_HEADERFUNCTION = 20079,

  CURLMOPT_MAX_HOST_CONNECTIONS = 7,
  CURLINFO_RESPONSE_CODE = 0x200002,
  CURLINFO_HTTP_CONNECTCODE = 0x200016,
  CURLINFO_SIZE_UPLOAD_T = 0x600007,
  CURLUPART_URL = 0,
  CURLUPART_HOST = 5,
  CURLPROTO_HTTP = 1,
  CURLPROTO_HTTPS = 2,
  CURL_ERROR_SIZE = 256,

  CURLE_OK = 0,
  CURLE_UNSUPPORTED_PROTOCOL = 1,
  CURLE_FAILED_INIT = 2,
  CURLE_URL_MALFORMAT = 3,
  CURLE_COULDNT_RESOLVE_PROXY = 5,
  CURLE_COULDNT_RESOLVE_HOST = 6,
  CURLE_COULDNT_CONNECT = 7,
  CURLE_WEIRD_SERVER_REPLY = 8,
  CURLE_WRITE_ERROR = 23,
  CURLE_OUT_OF_MEMORY = 27,
  CURLE_OPERATION_TIMEDOUT = 28,
  CURLE_RECV_ERROR = 56,
  CURLE_SSL_CERTPROBLEM = 58,
  CURLE_SSL_CIPHER = 59,
  CURLE_PEER_FAILED_VERIFICATION = 60,
  CURLE_BAD_CONTENT_ENCODING = 61,
  CURLE_SSL_CACERT_BADFILE = 77,
  CURLE_PROXY = 97,
  CURLE_SSL_CLIENTCERT = 98,
  CURLE_TOO_LARGE = 100,
};

// Swift cannot call a C function that takes a variable number of arguments.
static inline void curl_set_number(CurlEasy *easy, int option, long value) { curl_easy_setopt(easy, option, value); }

static inline void curl_set_pointer(CurlEasy *easy, int option, const void *value) {
  curl_easy_setopt(easy, option, value);
}

static inline void curl_set_callback(CurlEasy *easy, int option, CurlCallback value) {
  curl_easy_setopt(easy, option, value);
}

static inline void curl_multi_set_number(CurlMulti *multi, int option, long value) {
  curl_multi_setopt(multi, option, value);
}

static inline long curl_get_number(CurlEasy *easy, int info) {
  long value = 0;
  curl_easy_getinfo(easy, info, &value);
  return value;
}

static inline int64_t curl_get_size(CurlEasy *easy, int info) {
  int64_t value = 0;
  curl_easy_getinfo(easy, info, &value);
  return value;
}
