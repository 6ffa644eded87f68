admin_listen: 0.0.0.0:0
tls: {cert_file: a, key_file: b, client_ca_file: c}
clients:
  web: {token_file: t, certificate_name: web, caches: {default: write}}
caches:
  default: {url: h, password_file: p}
