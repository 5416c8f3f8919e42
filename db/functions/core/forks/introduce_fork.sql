create or replace function kernel.introduce_fork(child kernel.context, at_version bigint)
returns void
language plpgsql
as $$
declare
  parent kernel.context := (select c from kernel.context c where c.id = child.parent_id);
  left_behind constant text := format('[This is left to %s.]', parent.label);
  call record;
begin
  for call in
    select r.block_id, begun.result_block_id, exists (select from kernel.assignment j where j.ask_id = a.id) as is_others
    from kernel.in_flight_at(parent.id, at_version) r
    join kernel.block b on b.id = r.block_id and b.kind = 'tool_call'
    left join kernel.ask a on a.call_block_id = b.id
    left join kernel.redemption begun on begun.ask_id = a.id
    where r.block_id in (select kept.block_id from kernel.revisions(child.id) kept)
    order by r.position
  loop
    perform kernel.revise_block(child.id, call.block_id, kernel.actor(), null, 'done', more_detail => '{"interrupted": false}');
    if call.result_block_id is null then
      perform kernel.add_block(child.id, kernel.actor(), 'tool', 'tool_result', left_behind, parent => call.block_id);
    else
      perform kernel.revise_block(child.id, call.result_block_id, kernel.actor(), case when call.is_others
        then left_behind else format('[Done: this call made you, the fork %s.]', child.label) end, 'done',
        more_detail => '{"interrupted": false}');
    end if;
  end loop;
  perform kernel.revise_block(child.id, r.block_id, kernel.actor(), new_excluded => true)
  from kernel.revisions(child.id) r where r.detail ->> 'fact' = 'folder' and not r.excluded and child.cwd <> parent.cwd;
  perform kj.post_fact(child.uid::text, 'role', format(
    'You are now %s, a fork of %s, which goes on with the work above. Do only the job that follows. Your last reply '
    'is all that %2$s will read of yours.', child.label, parent.label
  ));
end $$;

comment on function kernel.introduce_fork is
  'Tell the child of a model that has just forked itself which of the two it is, and close the calls that it inherited.';
