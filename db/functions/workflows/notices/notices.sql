create or replace view kj.notices as
select n.id, n.sound, n.text, c.label as context, c.uid as context_id, who.name as character, n.ask_id,
  (select count(*) from kernel.notice_post p where p.notice_id = n.id and p.service is null) as webhooks,
  n.created_at,
  (select coalesce(jsonb_agg(d order by d.character, d.destination), '[]') from kj.deliveries d where d.notice_id = n.id)
    as deliveries
from kernel.notice n
join kernel.character who on who.id = n.character_id
left join kernel.context c on c.id = n.context_id;

comment on view kj.notices is 'What has been called out. `character` sent it, or is who the kernel was calling.';
