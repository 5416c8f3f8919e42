create or replace view kj.roster as
select a.id, who.name as character, a.seat, c.label as context, c.uid as context_id, a.attached_at
from kernel.attachment a
join kernel.character who on who.id = a.character_id and who.retired_at is null
left join kernel.context c on c.id = a.context_id
where a.alive_until > (select to_timestamp(kj.database_time()));

comment on view kj.roster is 'Who is attached: one row for each connection whose lease holds.';
