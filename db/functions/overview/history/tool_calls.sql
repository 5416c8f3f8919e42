create or replace view kj.tool_calls as
select call.id, call.context, call.context_id, call.author, call.detail ->> 'tool' as tool, call.content as input,
  result.content as output, coalesce(result.status, call.status) as status, result.id as result_id, a.id as ask_id,
  call.model_call_id, call.created_at
from kj.history call
left join kj.history result
  on result.parent_id = call.id and result.kind = 'tool_result' and result.context_id = call.context_id
left join kernel.ask a on a.call_block_id = call.id
where call.kind = 'tool_call';

comment on view kj.tool_calls is 'Every tool call, gated or not and imported too, with its result and any ask.';
