<?xml version="1.0" encoding="UTF-8"?>
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="application/x-bpe-explorer-project">
    <comment>BPE Explorer project</comment>
    <sub-class-of type="application/zip"/>
    <icon name="bpe-explorer"/>
    <glob pattern="*.bpex"/>
  </mime-type>
</mime-info>
