create or replace function kj_worker.withdraw_parts(target bigint, token bigint, error text, blamed text)
returns boolean
language plpgsql security definer set search_path = ''
as $$
declare
  turn kernel.turn := kernel.lock_turn(target, token);
  sent bigint := (select c.conversation_id from kernel.model_call c where c.id = turn.model_call_id);
  -- An image that has been answered is suspected only when no other is left.
  answered bigint := coalesce((
    select max(c.version) from kernel.model_call c join kernel.turn t on t.id = c.turn_id
    where t.context_id = target and c.state = 'done'
  ), 0);
  suspects bigint[];
  news text;
begin
  select array_agg(id order by id) into suspects from (
    select (m.block).id, rank() over (order by blamed = 'image' and r.born_version <= answered) as place
    from kernel.measure_entries(array(select e from kernel.entry e where e.conversation_id = sent)) m
    join kernel.revisions(target) r on r.block_id = (m.block).id
    where case blamed
      when 'image' then m.image_bytes is not null
      when 'signature' then r.detail ?| '{seal, fields}' and r.detail ->> 'maker' is distinct from ''
    end
  ) ranked
  where place = 1;
  if suspects is null then
    return false;
  end if;

  perform kernel.close_call(turn, 'failed', error);
  -- What is signed goes back only to its maker, and no model's name is empty.
  perform kernel.revise_block(target, block, turn.performer_id, more_detail => case blamed
    when 'image' then jsonb '{"image_refused": true}' else '{"maker": ""}'
  end) from unnest(suspects) block;
  perform kernel.close_conversation(target);
  news := case
    when blamed = 'signature' then 'the model''s earlier thinking'
    when cardinality(suspects) = 1 then format('the image in block %s', suspects[1])
    else format('the images in %s blocks', cardinality(suspects))
  end;
  perform kernel.tell_people(turn, format('%s. Trying again without %s.', rtrim(error, '.'), news));
  return true;
end $$;

comment on function kj_worker.withdraw_parts is
  'Record that a provider refused a call for an image or a signature in it, and stop sending those in this context. '
  'False, with nothing changed, if the request held none.';
