# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# Prepares the guest of "make shell".

# A serial line does not carry the terminal's size.
stty rows "${SIZE% *}" cols "${SIZE#* }"
insmod pool_alloc.ko
insmod kvcache.ko

cat <<EOF

Linux $(uname -r), with pool_alloc.ko and the example cache loaded. Try:

  kv_put greeting hello; kv_get greeting
  kv_fill key 1000000 &                   load the cache
  pooltop                                 watch it; q quits
  cd $POOLS         the tables behind pooltop
  echo 16M >kvcache/limit
  resize                                  after you resize this window
  exit                                    power off

EOF
