create or replace view kernel.destinations as
select l.character_id as listener_id, null::text as service, l.webhook as url
from kernel.listener l where l.webhook is not null
union all
select s.listener_id, s.name, s.url from kernel.notice_service s;

comment on view kernel.destinations is 'Each place that notices are posted to. A webhook has no service.';
