create or replace view kernel.open_assignments as
select j.*, a.call_block_id, r.result_block_id
from kernel.assignment j
join kernel.ask a on a.id = j.ask_id
join kernel.redemption r on r.ask_id = j.ask_id
where not exists (select from kernel.outcome o where o.ask_id = j.ask_id);

comment on view kernel.open_assignments is
  'The calls of `delegate` that have started a child and have no result yet. No worker is needed to keep them open.';
