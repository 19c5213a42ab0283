---
Tabwright:
  module: extensions.Tabwright
  version: local

Tabwright_nostop:
  extends: Tabwright
  params:
    early_stopping: false
