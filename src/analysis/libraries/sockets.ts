/** The module `socket`, and the clients that are given a host. */
import { CONNECTS, type Library } from './library';

export const sockets: Library = {
  effects: [
    [
      `socket.{create_connection,gethostbyname,getaddrinfo} socket.socket().{connect,connect_ex}
      http.client.{HTTPConnection,HTTPSConnection} ftplib.{FTP,FTP_TLS} smtplib.{SMTP,SMTP_SSL}
      imaplib.{IMAP4,IMAP4_SSL} poplib.{POP3,POP3_SSL} asyncio.open_connection
      paramiko.SSHClient().connect`,
      CONNECTS
    ],
    ['socket.socket().sendto', { effect: 'network' }]
  ],
  dataflow: { standard: 'socket select ssl' }
};
