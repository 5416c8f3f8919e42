create or replace view kj.peers as
select o.name, case when o.name like '%/%' then 'folder' else 'tools' end as kind, c.name as character, o.is_writable,
  exists (select from kj.roster r where r.id = o.attachment_id) as is_connected, o.offered_at
from kernel.offer o
join kernel.character c on c.id = o.character_id;

comment on view kj.peers is 'What connected clients lend: tools under CLIENT, and folders under CLIENT/NAME.';
