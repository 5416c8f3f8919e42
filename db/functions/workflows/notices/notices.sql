create or replace view kj.notices as
select n.id, n.sound, n.text, c.label as context, c.uid as context_id, who.name as character, n.ask_id,
  (select count(*) from kernel.listener l join kernel.notice_post p on p.listener_id = l.character_id
    where p.notice_id = n.id) as webhooks,
  n.created_at
from kernel.notice n
join kernel.character who on who.id = n.character_id
left join kernel.context c on c.id = n.context_id;

comment on view kj.notices is 'What has been called out. `character` sent it, or is who the kernel was calling.';
