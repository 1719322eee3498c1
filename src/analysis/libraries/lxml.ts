/** lxml, and the standard `ElementTree`, which has the same interface. */
import { type Library, WRITES_FIRST } from './library';

export const lxml: Library = {
  effects: [
    [
      '{lxml.etree,lxml.html,xml.etree.ElementTree}.{parse(),ElementTree()}.{write,write_c14n,write_output}',
      WRITES_FIRST
    ],
    [
      'lxml.etree.{fromstring,XML,Element}().getroottree().{write,write_c14n} lxml.etree.{xmlfile,htmlfile}',
      WRITES_FIRST
    ]
  ]
};
