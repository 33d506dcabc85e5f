#!/bin/bash
low-stock "$STOCK_FLOOR" <stock.txt >reorder.txt
